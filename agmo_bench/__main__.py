from agmo_bench.cli import main

main()
