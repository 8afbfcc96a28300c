version: v2
plugins:
  - local: protoc-gen-ts_proto
    out: generated
    opt:
      - outputServices=grpc-js
      - outputClientImpl=false
      - outputJsonMethods=false
      - useOptionals=messages
      - env=node
      - esModuleInterop=true
