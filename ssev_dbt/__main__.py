from ssev_dbt.cli.main import main

main()
