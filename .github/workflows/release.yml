name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    strategy:
      matrix:
        include:
          - { platform: linux_amd64, runner: ubuntu-24.04 }
          - { platform: linux_arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin_amd64, runner: macos-15-intel }
          - { platform: darwin_arm64, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      # This Node becomes part of the executable.
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      # kubectl and Helm come from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: npm run release
      - uses: actions/upload-artifact@v6
        with:
          name: zip-${{ matrix.platform }}
          path: release/*_${{ matrix.platform }}.zip
          if-no-files-found: error

  publish:
    needs: [test, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      # A step of its own, so that npm installs before the key is in the environment.
      - run: npm run deps
      - uses: actions/download-artifact@v7
        with:
          pattern: zip-*
          path: release
          merge-multiple: true
      - run: npm run release:gather -- --source "$GITHUB_REPOSITORY_OWNER/k8s"
        env:
          GPG_PRIVATE_KEY: ${{ secrets.GPG_PRIVATE_KEY }}
          GPG_PASSPHRASE: ${{ secrets.GPG_PASSPHRASE }}
      - uses: actions/upload-artifact@v6
        with:
          name: mirror
          path: release/mirror
      - run: npm run release:publish -- --tag "$GITHUB_REF_NAME"
        env:
          GH_TOKEN: ${{ github.token }}
