# SPDX-License-Identifier: GPL-2.0-or-later
# For .github/workflows/ in a kernel repository. Set the variable PMCCOLLECT_URL to where
# pmccollect is cloned from, and put your own configuration in.
name: kernel-gate
on: pull_request

jobs:
  gate:
    runs-on: ubuntu-latest
    container: debian:12
    env:
      ARCH: arm64
      CROSS_COMPILE: aarch64-linux-gnu-
    steps:
      - name: Install pmccollect
        run: |
          apt-get update && apt-get install -y git
          git clone --depth 1 "${{ vars.PMCCOLLECT_URL }}" /opt/pmccollect
          /opt/pmccollect/scripts/setup
          make -C /opt/pmccollect -j"$(nproc)" install

      # The pull request merged into its base; HEAD^ is then the base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2

      - name: Build both kernels
        run: |
          git config --global safe.directory "$PWD"
          git worktree add --detach /kernels/base HEAD^
          git worktree add --detach /kernels/new HEAD
          fragments=/usr/local/share/pmccollect/scripts/kernel
          for side in base new; do
            cd /kernels/$side
            make tinyconfig
            scripts/kconfig/merge_config.sh .config $fragments/pmc-vm.config $fragments/small.config
            make -j"$(nproc)" Image modules
          done

      - name: Compare them
        run: |
          pmc-kernel-gate --suite /kernels/base /kernels/new

      - if: always()
        run: cat kernel-gate/report.md >>"$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: kernel-gate
          path: kernel-gate
