from gp_snake.cli.main import main

main()
