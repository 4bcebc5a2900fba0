from iolopt.cli.app import main

main()
