version: v2
plugins:
  - local: [go, run, google.golang.org/protobuf/cmd/protoc-gen-go] # the version that the code links
    out: .
    opt: paths=source_relative
  - local: [go, tool, -modfile=../tools.mod, protoc-gen-go-grpc]
    out: .
    opt: paths=source_relative
