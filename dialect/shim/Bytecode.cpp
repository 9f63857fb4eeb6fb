//===- Bytecode.cpp - Bytecode of a dialect that the host lacks -----------===//

#include "Shim.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/CAPI/Utils.h"

using namespace mlir;

static void writeField(const TlField &field, DialectBytecodeWriter &writer) {
  StringRef bytes = unwrap(field.bytes);
  switch (field.kind) {
  case TlField::Unsigned:
    return writer.writeVarInt(field.number);
  case TlField::Signed:
    return writer.writeSignedVarInt(static_cast<int64_t>(field.number));
  case TlField::Text:
    return writer.writeOwnedString(bytes);
  case TlField::Blob:
    return writer.writeOwnedBlob({bytes.data(), bytes.size()});
  case TlField::Type:
    return writer.writeType(Type::getFromOpaquePointer(field.entity));
  case TlField::Attribute:
    return writer.writeAttribute(Attribute::getFromOpaquePointer(field.entity));
  }
}

bool tlWriteBytecode(MlirOperation op, MlirStringRef producer, int64_t version, MlirStringRef dialect,
                     const TlEncoding *encodings, size_t encodingCount, MlirStringCallback append,
                     void *appendData) {
  DenseMap<const void *, ArrayRef<TlField>> fieldsOf;
  for (const TlEncoding &encoding : ArrayRef(encodings, encodingCount))
    fieldsOf[encoding.standIn] = {encoding.fields, encoding.fieldCount};

  auto encode = [&](auto entity, std::optional<StringRef> &group, DialectBytecodeWriter &writer) -> LogicalResult {
    auto found = fieldsOf.find(entity.getAsOpaquePointer());
    if (found == fieldsOf.end())
      return failure();
    group = unwrap(dialect);
    for (const TlField &field : found->second)
      writeField(field, writer);
    return success();
  };
  BytecodeWriterConfig config(unwrap(producer));
  config.setDesiredBytecodeVersion(version);
  config.attachAttributeCallback(AttrTypeBytecodeWriter<Attribute>::fromCallable(encode));
  config.attachTypeCallback(AttrTypeBytecodeWriter<Type>::fromCallable(encode));
  detail::CallbackOstream stream(append, appendData);
  return succeeded(writeBytecodeToFile(unwrap(op), stream, config));
}
