name: penstock
services:
  penstock:
    project: .
    host: function
    # The hook builds the whole zip, so neither azd nor Azure builds anything.
    language: custom
    dist: penstock.zip
    remoteBuild: false
    hooks:
      prepackage:
        posix:
          shell: sh
          run: npm run package
        windows:
          shell: pwsh
          run: npm run package
