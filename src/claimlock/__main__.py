from claimlock.cli import main

main()
