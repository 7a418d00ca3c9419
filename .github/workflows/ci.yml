name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    # .ci/install takes its servers from Debian.
    container:
      image: node:20-bookworm
      options: --init
    services:
      sqlserver:
        image: mcr.microsoft.com/mssql/server:2022-latest
        env:
          ACCEPT_EULA: 'Y'
          # This server lasts for one job, and no port of it is published.
          MSSQL_SA_PASSWORD: Only-for-CI-1
        options: >-
          --health-cmd "/opt/mssql-tools18/bin/sqlcmd -C -b -U sa -P Only-for-CI-1
          -Q \"IF DB_ID('penstock') IS NULL CREATE DATABASE penstock\""
          --health-interval 5s --health-timeout 30s --health-retries 24
    env:
      DOTNET_CLI_TELEMETRY_OPTOUT: '1'
      PENSTOCK_TEST_SQLSERVER: Server=sqlserver,1433;Database=penstock;User Id=sa;Password=Only-for-CI-1;TrustServerCertificate=true
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-dotnet@v4
        with:
          dotnet-version: 10.0.x
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --global --add safe.directory '*'
      - run: .ci/run
