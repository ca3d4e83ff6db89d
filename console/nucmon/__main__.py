"""`python -m nucmon`"""

from nucmon.cli import main

main()
