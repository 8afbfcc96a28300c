version: v2
plugins:
  - local: protoc-gen-ts_proto
    out: generated
    opt:
      - outputServices=generic-definitions
      - outputJsonMethods=false
      - outputPartialMethods=false
      - useOptionals=messages
      - esModuleInterop=true
