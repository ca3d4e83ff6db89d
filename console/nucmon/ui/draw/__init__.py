"""Drawing: styled lines of text, and the widget that paints them."""
