# SPDX-License-Identifier: GPL-2.0-or-later
# For .gitlab-ci.yml in a kernel repository. Set the variable PMCCOLLECT_URL to where
# pmccollect is cloned from, and put your own configuration in.
kernel-gate:
  image: debian:12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    ARCH: arm64
    CROSS_COMPILE: aarch64-linux-gnu-
  before_script:
    - apt-get update && apt-get install -y git
    - git clone --depth 1 "$PMCCOLLECT_URL" /opt/pmccollect
    - /opt/pmccollect/scripts/setup
    - make -C /opt/pmccollect -j"$(nproc)" install
  script:
    - git fetch --depth 1 origin "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - git worktree add --detach /kernels/base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - git worktree add --detach /kernels/new HEAD
    - fragments=/usr/local/share/pmccollect/scripts/kernel
    - |
      for side in base new; do
        cd /kernels/$side
        make tinyconfig
        scripts/kconfig/merge_config.sh .config $fragments/pmc-vm.config $fragments/small.config
        make -j"$(nproc)" Image modules
      done
    - cd "$CI_PROJECT_DIR"
    - pmc-kernel-gate --suite /kernels/base /kernels/new
  artifacts:
    when: always
    expose_as: kernel gate
    paths:
      - kernel-gate/
