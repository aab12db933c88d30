version: v2.15.0
plugins:
  - module: gmplint.example/gmplint
    import: gmplint.example/gmplint/plugin
    path: ../gmplint # your clone
