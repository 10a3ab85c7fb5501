# A tag such as v0.2.0 publishes binaries, the image and both SDKs. The versions in the manifests must match it.
# The repository's variable IMAGE_REGISTRY names GitHub's container registry.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 20 }
      - name: Compare the versions with the tag
        run: |
          for manifest in Cargo.toml sdk/python/pyproject.toml sdk/typescript/package.json deploy/errand/Chart.yaml; do
            grep -qE "^ *\"?version\"? ?[=:] \"?${GITHUB_REF_NAME#v}\"?,?$" "$manifest" || { echo "$manifest has another version"; exit 1; }
          done
      - run: .ci/run

  binary:
    needs: test
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    # The oldest C library that the binary runs with is this image's.
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v5
      - run: cargo build --locked --release
      - run: tar -czf "errand-$GITHUB_REF_NAME-linux-$(uname -m).tar.gz" LICENSE -C target/release errand
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.runner }}
          path: errand-*.tar.gz

  sdks:
    needs: test
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: pipx run build --outdir packages sdk/python
      - run: npm install && npm pack --pack-destination ../../packages
        working-directory: sdk/typescript
      - uses: actions/upload-artifact@v4
        with: { name: sdks, path: packages/* }

  image:
    needs: test
    runs-on: ubuntu-24.04
    permissions: { contents: read, packages: write }
    env:
      TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
      - run: |
          image="${{ vars.IMAGE_REGISTRY }}/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}"
          docker login "${{ vars.IMAGE_REGISTRY }}" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker build --file docker/Dockerfile --tag "$image" .
          docker push "$image"

  release:
    needs: [binary, sdks, image]
    runs-on: ubuntu-24.04
    permissions: { contents: write }
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/download-artifact@v5
        with: { merge-multiple: true }
      - run: |
          sha256sum errand* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --notes "See CHANGELOG.md." errand* SHA256SUMS
