# SQL Server 2022 for this example, reachable from this computer only. Starting it accepts Microsoft's licence terms
# for the Developer edition.
#
#   docker compose run --rm create-database
name: sqldag-warehouse

services:
  sqlserver:
    image: &image mcr.microsoft.com/mssql/server:2022-latest
    platform: linux/amd64
    ports:
      - 127.0.0.1:1433:1433
    environment:
      ACCEPT_EULA: "Y"
      MSSQL_PID: Developer
      MSSQL_SA_PASSWORD: &password ${DW_PASSWORD:?Set DW_PASSWORD to 8 or more characters with upper case, lower case and digits}
      SQLCMDPASSWORD: *password
    volumes:
      - data:/var/opt/mssql
    healthcheck:
      test: [CMD, /opt/mssql-tools18/bin/sqlcmd, -C, -b, -S, localhost, -U, sa, -Q, SELECT 1]
      interval: 3s
      retries: 40

  create-database:
    image: *image
    platform: linux/amd64
    depends_on:
      sqlserver: { condition: service_healthy }
    environment:
      SQLCMDPASSWORD: *password
    entrypoint: [/opt/mssql-tools18/bin/sqlcmd, -C, -b, -S, sqlserver, -U, sa, -Q]
    command: ["IF DB_ID('DW') IS NULL CREATE DATABASE DW"]

volumes:
  data:
