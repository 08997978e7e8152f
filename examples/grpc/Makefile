# Makes the stubs and the three clients in OUT: make -C examples/grpc python go cpp
OUT ?= ../../build/grpc-examples
PROTOC = protoc -I ../../proto tufa/v1/query.proto
GO_OPTIONS = paths=source_relative,Mtufa/v1/query.proto=example/tufa/v1

.PHONY: python go cpp

python:
	mkdir -p $(OUT)/python
	$(PROTOC) --python_out=$(OUT)/python --grpc_out=$(OUT)/python --plugin=protoc-gen-grpc=$$(command -v grpc_python_plugin)
	install client.py $(OUT)/python/client

go:
	mkdir -p $(OUT)/go
	$(PROTOC) --go_out=$(GO_OPTIONS):$(OUT)/go --go-grpc_out=$(GO_OPTIONS):$(OUT)/go
	cp client.go go.mod go.sum $(OUT)/go
	cd $(OUT)/go && go build -o client

cpp:
	mkdir -p $(OUT)/cpp
	$(PROTOC) --cpp_out=$(OUT)/cpp --grpc_out=$(OUT)/cpp --plugin=protoc-gen-grpc=$$(command -v grpc_cpp_plugin)
	$(CXX) -std=c++17 -I $(OUT)/cpp client.cc $(OUT)/cpp/tufa/v1/*.cc $$(pkg-config --libs grpc++ protobuf) -o $(OUT)/cpp/client
