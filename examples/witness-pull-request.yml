# A GitHub workflow that compares a pull request with its own description. It needs no box.
# For a model, set the variable WITNESS_MODEL and the secret OPENAI_API_KEY, and OPENAI_BASE_URL for another service.
# Without the key, as on a pull request from a fork, the rules alone judge.
name: witness
on:
  pull_request:
    types: [opened, edited, synchronize]
permissions:
  contents: read
jobs:
  witness:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: pipx install "git+$ONRECORD_REPOSITORY"
        env:
          ONRECORD_REPOSITORY: ${{ vars.ONRECORD_REPOSITORY }} # the git URL of your copy of onrecord
      # Use the words of whoever asked for the work. If an agent wrote the description, pass the issue's text instead.
      - run: >-
          onrecord witness --no-tests --base "$(git merge-base "$BASE" "$HEAD")" --head "$HEAD" --turn "$REQUEST"
          ${OPENAI_API_KEY:+--runner openai --model "$MODEL"}
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          OPENAI_BASE_URL: ${{ vars.OPENAI_BASE_URL }}
          MODEL: ${{ vars.WITNESS_MODEL }}
          BASE: ${{ github.event.pull_request.base.sha }}
          HEAD: ${{ github.event.pull_request.head.sha }}
          REQUEST: ${{ github.event.pull_request.title }}. ${{ github.event.pull_request.body }}
