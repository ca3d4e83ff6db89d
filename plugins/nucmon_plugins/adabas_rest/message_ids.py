"""The ids of the messages that this source writes to the log."""

WATCHING = "ADR001"
LOGIN_IN_CLEAR = "ADR002"
LOGGED_IN_AGAIN = "ADR003"
RESTARTED = "ADR004"
RESET = "ADR005"
TOPIC_FAILED = "ADR006"
TOPIC_RECOVERED = "ADR007"
UNUSABLE = "ADR008"  # counters that came late, or that cannot be true
