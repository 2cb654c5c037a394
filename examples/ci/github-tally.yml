# SPDX-License-Identifier: GPL-2.0-or-later
# For .github/workflows/ in a user-space project, with tally-gate copied to ci/. Set the variable
# PMCCOLLECT_URL to where pmccollect is cloned from, and put your own build and benchmarks in.
name: tally-gate
on: pull_request

jobs:
  gate:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - name: Install pmccollect
        run: |
          apt-get update && apt-get install -y git
          git clone --depth 1 "${{ vars.PMCCOLLECT_URL }}" /opt/pmccollect
          /opt/pmccollect/scripts/setup --for vm
          make -C /opt/pmccollect -j"$(nproc)" install

      # The pull request merged into its base; HEAD^ is then the base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2

      - name: Compare the two commits
        run: |
          git config --global safe.directory '*'
          LIMIT=0.5 sh ci/tally-gate HEAD^ 'make bench' parse='./bench parse' sort='./bench sort'

      - if: always()
        run: cat tally-results/report.md >>"$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: tally-gate
          path: |
            tally-results/report.md
            tally-results/junit.xml
