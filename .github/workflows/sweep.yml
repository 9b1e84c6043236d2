# Measures new releases, searches for the cause of each slowdown, commits what it found, and publishes the site to Pages.
name: sweep

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: sweep

jobs:
  # This job runs the code of new releases, so it gets no right to write.
  measure:
    # The variable SWEEP_RUNNER may name a machine of your own.
    runs-on: ${{ vars.SWEEP_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 300
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        include:
          - package: e3nn-jax
            bench: 'HaikuLinear.*_(lower|compile|run)\([012]|(FlaxLinear|TensorProduct).*_(lower|compile|run)\(2|SEGNN.*_(lower|compile|run)\(1|Operations.*_run'
          - package: jax
            bench: '(RowWrite|TwoRows).*_(lower|compile|run)\(200|Jitted.*_(lower|compile|run)\(.polynomial|Recurrent.*_(lower|compile|run)\(16|Dispatch.*_run|Import.*_(import|peak_memory)'
          - package: flax
            bench: 'Convolution\..*_(lower|compile|run)|Reshape\..*_(run|(lower|compile)\(16)|ConvolutionViT.*_(lower|compile|run)\(.tiny16|TrainStep.*_run\(4'
          - package: dm-haiku
            bench: 'ResNet.*_(lower|compile|run)\(.resnet4'
    env:
      PACKAGE: ${{ matrix.package }}
      BENCH: ${{ matrix.bench }}
      MACHINE: ${{ vars.SWEEP_RUNNER || 'github-hosted' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install .
      - run: bisect-perf sweep "$PACKAGE" NEW --tier full --bench "$BENCH" --machine "$MACHINE" --bisect --budget 4h
      - uses: actions/upload-artifact@v6
        with:
          name: results-${{ matrix.package }}
          path: |
            results/${{ matrix.package }}
            envs/${{ matrix.package }}/locks.json
            findings/${{ matrix.package }}

  publish:
    needs: measure
    # One package's failure does not hold back the others.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: write
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    env:
      BRANCH: ${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install .
      - uses: actions/download-artifact@v7
        with:
          pattern: results-*
          merge-multiple: true
          path: ${{ runner.temp }}/swept
      - name: Take the results, the lock tables and the findings
        run: |
          mkdir -p "$RUNNER_TEMP/swept"
          rsync --recursive --prune-empty-dirs --include='*/' --include='/results/**.json' --include='/results/**.jsonl' \
            --include='/envs/*/locks.json' --include='/findings/*/*.json' --include='/findings/*/*.py' --exclude='*' "$RUNNER_TEMP/swept/" .
      # The checkout is the commit that was swept, so git keeps whatever has been pushed since.
      - name: Commit them
        run: |
          git add --force results envs findings
          if ! git diff --cached --quiet; then
            git config user.name "github-actions[bot]"
            git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
            git commit --message "Record new releases"
            git pull --rebase origin "$BRANCH" || git rebase --abort
            if ! git push origin "HEAD:refs/heads/$BRANCH"; then
              aside="bisect-perf/results-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
              git push origin "HEAD:refs/heads/$aside"
              echo "::warning::$BRANCH is protected, or has other results by now. These are on $aside: merge that."
            fi
          fi
      - run: bisect-perf site --out site
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v5
