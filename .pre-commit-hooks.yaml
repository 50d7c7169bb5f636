- id: stategraph
  name: stategraph
  description: Finds faults in LangGraph state, reducers and wiring
  entry: stategraph check --tracked
  language: python
  language_version: python3.15
  # A change to one file can cause a fault in another, so the whole project is checked; the cache keeps that quick.
  pass_filenames: false
  always_run: true
  require_serial: true
