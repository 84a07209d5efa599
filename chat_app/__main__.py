from chat_app.cli.main import main

main()
