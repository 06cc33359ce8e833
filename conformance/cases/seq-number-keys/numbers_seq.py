import struct


def text(value):
    return bytes([len(value)]) + value.encode()


WHOLE = [3, -1, 300, 0, -70000, 2147483647, 12, -2147483648]
FRACTIONS = [0.1, -2.5, 1e10, 0.0, -1e-5, 7.0, 3.3333, -400.25]
for name, layout, keys in [("Int", ">i", WHOLE), ("Long", ">q", WHOLE + [2**40 + 1, -(2**62)]),
                           ("Float", ">f", FRACTIONS), ("Double", ">d", FRACTIONS)]:
    with open(name + ".seq", "wb") as file:
        file.write(b"SEQ\6" + text("org.apache.hadoop.io.%sWritable" % name) + text("org.apache.hadoop.io.Text"))
        file.write(bytes(6) + b"0123456789abcdef")
        for number, key in enumerate(keys):
            key, value = struct.pack(layout, key), text("v%d" % number)
            file.write(struct.pack(">ii", len(key) + len(value), len(key)) + key + value)
