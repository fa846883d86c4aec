"""Inputs in the files that NumPy and onnx write, and in those that people make by other means."""

import gzip
import io
import pickle
import struct
import zipfile
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from numpy.lib import format as npy
from numpy.testing import assert_array_equal

X = np.arange(6, dtype=np.float32).reshape(2, 3)
NUMBERS = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


def sample(kind, shape=(2, 1, 3, 4)):
    count = np.arange(1, np.prod(shape, dtype=int) + 1).reshape(shape)
    if kind in "US":
        texts = np.array(["", "é层😀", "a b", "long" * 3] if kind == "U" else [b"", b"ab", b"c", b"a\0b"])
        return np.asarray(texts[count % 4])
    return np.asarray(count % 3 if kind == "?" else count - 0.5j if kind[0] == "c" else count).astype(kind)


def element_type(array):
    if array.dtype.kind in "US":
        return onnx.TensorProto.STRING
    return onnx.helper.np_dtype_to_tensor_dtype(
        array.dtype.newbyteorder("=") if array.dtype.byteorder == ">" else array.dtype
    )


def save_echo(arrays):
    """A model that takes arrays like these, and returns them."""
    ports = [onnx.helper.make_tensor_value_info(k, element_type(a), a.shape) for k, a in arrays.items()]
    graph = onnx.helper.make_graph([], "g", ports, ports)
    onnx.save(onnx.helper.make_model(graph), "model.onnx")


def check_read(onnxhone, arrays, *flags):
    """Fails unless the flags give these inputs. Returns the notes."""
    save_echo(arrays)
    notes = onnxhone.report("run", "model.onnx", "-o", "out.npz", *flags)["notes"]
    with np.load("out.npz") as outputs:
        for name, array in arrays.items():
            assert outputs[name].shape == array.shape
            assert_array_equal(outputs[name], array.astype(outputs[name].dtype), err_msg=name)
    return notes


def refusal(onnxhone, *flags, like=X):
    save_echo({"x": like})
    return onnxhone.refusal("run", "model.onnx", "-o", "out.npz", *flags)


def as_npy(array, version=None):
    file = io.BytesIO()
    npy.write_array(file, array, version)
    return file.getvalue()


def with_header(header, data):
    return npy.magic(1, 0) + struct.pack("<H", len(header)) + header.encode() + data


def pack(entries, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile("in.npz", "w", compression) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)


def single_files(contents):
    for name, content in contents.items():
        Path(name).write_bytes(content)
    return [word for name in contents for word in ("--input", f"{name}={name}")]


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_type_byte_order_layout_and_shape(onnxhone, version):
    arrays = {}
    for kind in [*NUMBERS, "U", "S"]:
        for shape in (2, 1, 3, 4), (), (2, 0, 3):
            native = sample(kind, shape)
            for byte_order, layout in "<C", "<F", ">C", ">F":
                arrays[f"x{len(arrays)}"] = native.astype(native.dtype.newbyteorder(byte_order), order=layout)
    flags = single_files({name: as_npy(array, version) for name, array in arrays.items()})
    assert check_read(onnxhone, arrays, *flags) == []


def test_headers_of_other_writers(onnxhone):
    headers = [
        "{'shape': (2, 3), 'fortran_order': False, 'descr': '<f4'}",
        '{"descr":"=f4","fortran_order":False,"shape":(2,3,)}\n',
        "{u'descr': u'<f4', u'fortran_order': False, u'shape': (2L, 3L), }      \n",
        "{'descr': 'float32',\n 'fortran_order': False,\n 'shape': ( 2 , 3 )}" + " " * 5000,
        "{'descr': '<f', 'fortran_order': False, 'shape': (2, 3)}",
    ]
    contents = {f"x{i}": with_header(header, X.tobytes()) for i, header in enumerate(headers)}
    # Saving twice to one file, of which numpy.load reads the first.
    contents["twice"] = as_npy(X) + as_npy(-X)
    check_read(onnxhone, dict.fromkeys(contents, X), *single_files(contents))


def test_the_types_of_ml_dtypes(onnxhone):
    names = "bfloat16", "float8_e4m3fn", "float8_e5m2", "float4_e2m1fn", "int4", "uint4"
    arrays = {name: (X - 2 * (name == "int4")).astype(getattr(ml_dtypes, name)) for name in names}
    np.savez("in.npz", **arrays)
    check_read(onnxhone, arrays, "--inputs", "in.npz")


@pytest.mark.parametrize("raw", [True, False])
def test_tensor_protos(onnxhone, raw):
    def encoded(array):
        if raw and array.dtype.kind != "U":
            return onnx.numpy_helper.from_array(array).SerializeToString()
        return onnx.helper.make_tensor(
            "", element_type(array), array.shape, array.ravel().tolist()
        ).SerializeToString()

    samples = [sample(kind, shape) for kind in [*NUMBERS, "U"] for shape in [(2, 3), (), (0, 2)]]
    samples += [(-X).astype(kind) for kind in ("i1", "i2", "f2", ml_dtypes.bfloat16, ml_dtypes.int4)]
    arrays = {f"x{i}": array for i, array in enumerate(samples)}
    check_read(onnxhone, arrays, *single_files({name: encoded(array) for name, array in arrays.items()}))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("zip64", [False, True])
def test_archives(onnxhone, monkeypatch, save, zip64):
    names = "/layer/0:1", "a/b", "b", "../up", "вес", "x.npy", "scope/._x"
    arrays = {name: X + i for i, name in enumerate(names)} | {"large": sample("i8", (200_000,))}
    with monkeypatch.context() as patch:
        if zip64:
            patch.setattr(zipfile, "ZIP64_LIMIT", 10)
        save("in.npz", **arrays)
    assert (b"PK\6\6" in Path("in.npz").read_bytes()[-200:]) == zip64
    assert check_read(onnxhone, arrays, "--inputs", "in.npz") == []


def test_arrays_with_no_names_go_by_position(onnxhone):
    arrays = {f"x{11 - i}": X + i for i in range(12)}
    np.savez("in.npz", *arrays.values())
    assert (
        check_read(onnxhone, arrays, "--inputs", "in.npz")[0] == 'Took the array "arr_0" for the input "x11".'
    )
    assert "Name them" in refusal(onnxhone, "--inputs", "in.npz")
    np.savez("in.npz", X, -X)
    assert check_read(onnxhone, {"arr_1": -X, "arr_0": X}, "--inputs", "in.npz") == []


def test_an_archive_packed_by_hand(onnxhone):
    litter = dict.fromkeys(["data/.DS_Store", "__MACOSX/data/._x.npy", "data/README.txt"], b"\0\5\x16\7")
    pack({"data/": b"", **litter, "data/x.npy": as_npy(X), "data/a/b.npy": as_npy(-X), "c": as_npy(2 * X)})
    assert len(check_read(onnxhone, {"x": X, "a/b": -X, "c": 2 * X}, "--inputs", "in.npz")) == 2
    pack({"a/x.npy": as_npy(X), "b/x.npy": as_npy(X)})
    assert "several arrays" in refusal(onnxhone, "--inputs", "in.npz")
    pack({"set/input_0.pb": onnx.numpy_helper.from_array(X).SerializeToString()})
    assert "Unpack it" in refusal(onnxhone, "--inputs", "in.npz")


def test_an_array_that_was_added_again_counts(onnxhone):
    np.savez("in.npz", x=X)
    with zipfile.ZipFile("in.npz", "a") as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr("x.npy", as_npy(-X))
    check_read(onnxhone, {"x": -X}, "--inputs", "in.npz")


@pytest.mark.parametrize("listed", [None, len(as_npy(X))], ids=["true size", "false size"])
def test_an_entry_that_inflates_beyond_its_array(onnxhone, listed):
    with zipfile.ZipFile("in.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("x.npy", as_npy(X) + bytes(8 << 20))
        entry = archive.getinfo("x.npy")
        entry.file_size = listed or entry.file_size
        # To read to the end would be to stumble over this.
        entry.CRC ^= 1
    assert "more than the 152 bytes" in refusal(onnxhone, "--inputs", "in.npz")


def test_damaged_archives(onnxhone):
    np.savez("in.npz", x=X)
    whole = Path("in.npz").read_bytes()
    for size in 3, 100, len(whole) - 1:
        Path("in.npz").write_bytes(whole[:size])
        assert "truncated" in refusal(onnxhone, "--inputs", "in.npz")
    Path("in.npz").write_bytes(whole.replace(X.tobytes(), (-X).tobytes()))
    assert "corrupt (CRC error)" in refusal(onnxhone, "--inputs", "in.npz")
    pack({"x.npy": with_header("{'descr': '<f4', 'fortran_order': False, 'shape': (1000000, 1000000)}", b"")})
    assert "truncated" in refusal(onnxhone, "--inputs", "in.npz")


@pytest.mark.parametrize(
    ("array", "advice"),
    [
        (np.array(["a", "b"], object), "numpy.array(data.tolist())"),
        (np.array({"x": X}), "numpy.savez(path, **data)"),
        (np.zeros(2, [("a", "f4"), ("b", "i4")]), "Save each field"),
        (np.zeros(2, "datetime64[s]"), "astype"),
        (np.zeros(2, "V3"), "astype"),
    ],
)
def test_arrays_that_are_no_tensors(onnxhone, array, advice):
    np.save("x.npy", array)
    np.savez("in.npz", x=array)
    for flags in ["--input", "x=x.npy"], ["--inputs", "in.npz"]:
        assert advice in refusal(onnxhone, *flags)


def test_other_formats_are_called_what_they_are(onnxhone):
    pack({"x/data.pkl": pickle.dumps(None), "x/data/0": X.tobytes(), "x/version": "3\n"}, zipfile.ZIP_STORED)
    header = b'{"x":{"dtype":"F32","shape":[2,3],"data_offsets":[0,24]}}'
    formats = {
        "a PyTorch file. Save one input with numpy.save(path, tensor.numpy())": Path("in.npz").read_bytes(),
        "a Python pickle. Save": pickle.dumps(X),
        "a safetensors file. Save": struct.pack("<Q", len(header)) + header + X.tobytes(),
        "an HDF5 file. Save": b"\x89HDF\r\n\x1a\n" + bytes(100),
        "a gzip archive. Unpack": gzip.compress(as_npy(X)),
    }
    for cause, content in formats.items():
        Path("x.bin").write_bytes(content)
        for flags in ["--input", "x=x.bin"], ["--inputs", "x.bin"]:
            assert f"x.bin is {cause}" in refusal(onnxhone, *flags)


def test_types_saved_by_accident_are_converted(onnxhone):
    pairs = ["f8 f4", "f4 f2", "f8 i8", "f8 i4", "i4 i8", "i8 i4", "u1 i8", "i4 f4", "i8 f4"]
    np.savez("in.npz", **{pair: X.astype(pair[:2]) for pair in pairs})
    notes = check_read(onnxhone, {pair: X.astype(pair[3:]) for pair in pairs}, "--inputs", "in.npz")
    assert len(notes) == len(pairs)
    assert notes[0] == 'Converted the input "f8 f4" from float64 to float32.'


@pytest.mark.parametrize(
    ("given", "declared"),
    [
        (np.float64(1e300), "f4"),
        (np.float64(0.5), "i8"),
        (np.float64("nan"), "i8"),
        (np.float64(2**63), "i8"),
        (np.float64(-1), "u1"),
        (np.int32(2**24 + 1), "f4"),
        (np.int64(2**53 + 1), "f4"),
        (np.int64(2**63 - 1), "f8"),
        (np.int64(2**31), "i4"),
        (np.int64(-1), "u8"),
        (np.uint64(2**63), "i8"),
    ],
)
def test_a_conversion_that_changes_a_value_is_refused(onnxhone, given, declared):
    np.save("x.npy", given)
    assert "would change the value" in refusal(onnxhone, "--input", "x=x.npy", like=np.zeros((), declared))
