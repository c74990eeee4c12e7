- id: onrecord-guard
  name: onrecord guard
  description: Check what is staged. Runs the tests, and looks for secrets and breaches of the project's rules.
  entry: onrecord guard
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
