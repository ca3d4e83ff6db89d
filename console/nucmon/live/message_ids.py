"""The ids of the messages that a live run itself writes to the log."""

ACCEPTED = "OPR001"  # a command, as "AUTHOR: LINE"
REFUSED = "OPR002"  # a refused command, in the same form
REPLY = "OPR003"
REFUSAL = "OPR004"
CHANGED = "OPR005"
WARNING = "OPR006"
MARKED = "OPR007"
ENDED = "OPR010"  # always the last message
HELD = "OPR011"
NOT_HELD = "OPR012"
NOT_DONE = "OPR013"
BEHIND = "OPR014"  # a model that cannot keep its pace
TUNE_TRIES = "TUN001"
TUNE_KEEPS = "TUN002"
TUNE_UNDOES = "TUN003"
TUNE_IDLE = "TUN004"
SERVING = "PRM001"
PLUGIN_FAILED = "PLG001"
PLUGIN_RECOVERED = "PLG002"
