name: release

# release-v1.2.3 asks for a release. The job makes the tag v1.2.3 itself, once the image and the programs that it names exist.
on:
  push:
    tags: ["release-v*"]

permissions: {}

jobs:
  publish:
    name: Publish the image, the tags and the archives
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write # the tags and the release
      packages: write # the image
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - name: Prepare to build the image for arm64 too
        run: |
          sudo apt-get update -q
          # From Ubuntu 26.04 on, the static emulator that a container needs is in the second package.
          sudo apt-get install -qy qemu-user-static || sudo apt-get install -qy qemu-user-binfmt
          docker buildx create --use
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          echo "$GH_TOKEN" | docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin
          .ci/publish "${GITHUB_REF_NAME#release-}" "$GITHUB_REPOSITORY"
