"""The framed parts that screens are made of: lists, figures and charts."""
