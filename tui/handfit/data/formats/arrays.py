"""Named arrays: numpy's .npy and .npz, MATLAB's .mat, and HDF5. Those of one length make a table."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handfit.data import limits
from handfit.data.formats.data_frames import frame_body, frame_of, require
from handfit.data.found import FoundTable, NoTable, RawLine
from handfit.data.notes import Notes, quoted
from handfit.data.read_options import ReadOptions
from handfit.errors import InputError
from handfit.progress import Progress
from handfit.remedies import remedy
from handfit.text import listing

_Array = NDArray[Any]
_Column = tuple[str, _Array]

_MOST_RECORDS = 1000  # of a MATLAB array of structs that hold arrays
_WAYS_OUT = {
    "numpy": "Objects are never unpickled: save arrays of numbers or text, as in np.savez(file, x=x, y=y).",
    "MATLAB": "For a table, save table2struct(T, 'ToScalar', true), or use writetable.",
    "HDF5": "Save the columns as data sets of one or two dimensions, or export them as CSV.",
}


def read_arrays(file_format: str, data: bytes, options: ReadOptions, progress: Progress) -> list[FoundTable]:
    load, way_out = {"numpy": _numpy, "MATLAB": _matlab, "HDF5": _hdf5}[file_format], _WAYS_OUT[file_format]
    try:
        with warnings.catch_warnings(action="ignore"):
            content = load(data)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library lets errors of every type through
        raise InputError(f"It is a damaged or unsupported {file_format} file ({error}). {way_out}") from None
    tables: list[FoundTable] = []
    unread: list[str] = []
    for title, columns in _tables(content, "", unread, options.transpose == "yes"):
        progress(0)
        limits.check_shape(len(columns[0][1]), len(columns))
        body = frame_body(frame := frame_of(columns), options, progress)
        if body.rows:
            weight = body.rows * (1 if len(columns) > 1 else 0.1)
            is_wide = len(columns) > max(len(frame), 3) and not options.transpose
            tables.append(FoundTable(body, weight, partial(_report, unread, is_wide), title))
    if not tables:
        raise NoTable(f"It is a {file_format} file with no vector or matrix. {way_out}")
    return tables


def _report(unread: Sequence[str], is_wide: bool, notes: Notes) -> Sequence[RawLine]:
    if unread:
        names = listing([*map(quoted, unread)], limit=5)
        notes.warn(f"Not read, being neither a vector nor a matrix: {names}.")
    if is_wide:
        notes.advise(f"Each row seems to hold one variable. If so, use {remedy('transpose')}.")
    return ()


def _numpy(data: bytes) -> Mapping[str, Any]:
    loaded = np.load(io.BytesIO(data), allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return {"": loaded}
    arrays: dict[str, Any] = {}
    for name in loaded.files:
        try:
            arrays[name] = loaded[name]
        except ValueError:  # it is pickled, which need not spoil the others
            arrays[name] = None
    return arrays


def _matlab(data: bytes) -> Mapping[str, Any]:
    if data.startswith(b"MATLAB 7.3"):
        return _hdf5(data)
    from scipy.io import loadmat

    loaded = loadmat(io.BytesIO(data), simplify_cells=True)  # type: ignore[arg-type]  # it takes a stream
    # Tables, strings and dates are objects that only MATLAB can unpack.
    return {
        name: None if type(each).__name__ == "MatlabOpaque" else each
        for name, each in loaded.items()
        if not name.startswith("__")
    }


def _hdf5(data: bytes) -> Mapping[str, Any]:
    require("h5py", "HDF5", "hdf5")
    import h5py

    root: dict[str, Any] = {}
    size = 0

    def visit(path: str, node: Any) -> None:
        nonlocal size
        if not isinstance(node, h5py.Dataset) or path.startswith("#") or not node.shape:
            return
        *groups, name = path.split("/")
        holder = root
        for group in groups:
            holder = holder.setdefault(group, {})
        is_elsewhere = node.external or node.is_virtual  # reading it would open other files
        if is_elsewhere or sum(length > 1 for length in node.shape) > 2:
            holder[name] = None
            return
        limits.check_size(size := size + node.nbytes, limits.MAX_WHOLE_BYTES)
        holder[name] = _as_meant(node[()], node.attrs)

    with h5py.File(io.BytesIO(data), "r") as file:
        file.visititems(visit)  # it follows no link to another file
    return root


def _as_meant(values: _Array, attributes: Mapping[str, Any]) -> _Array | str | None:
    """MATLAB stores its matrices turned, and NetCDF may pack its numbers."""
    if (kind := attributes.get("MATLAB_class")) is not None:
        is_object = "MATLAB_object_decode" in attributes or "MATLAB_empty" in attributes
        return None if is_object else "" if kind == b"char" else values.T
    if values.dtype.kind not in "iuf":
        return values
    codes = [np.ravel(attributes[name]) for name in ("_FillValue", "missing_value") if name in attributes]
    values = np.where(np.isin(values, np.concatenate([[], *codes])), np.nan, values)
    scaled: _Array = values * attributes.get("scale_factor", 1) + attributes.get("add_offset", 0)
    return scaled


def _tables(
    group: Mapping[str, Any], path: str, unread: list[str], turn: bool
) -> Iterator[tuple[str, list[_Column]]]:
    """A matrix joins the vectors that are as long as one of its sides, or else stands alone."""
    arrays: dict[str, _Array] = {}
    for name, value in group.items():
        inner = f"{path}.{name}".strip(".")
        if isinstance(value, list):
            value = _of_structs(value)
        if isinstance(value, np.ndarray) and value.dtype.names:
            value = {field: value[field] for field in value.dtype.names}
        if isinstance(value, Mapping):
            yield from _tables(value, inner, unread, turn)
        elif isinstance(value, np.ndarray) and value.size > 1 and (array := _plain(value)) is not None:
            arrays[name] = array
        elif not np.isscalar(value) and getattr(value, "size", 2) > 1:
            unread.append(inner)
    by_length: dict[int, list[_Column]] = {len(each): [] for each in arrays.values() if each.ndim == 1}
    for name, array in arrays.items():
        if turn or (len(array) not in by_length and array.shape[-1] in by_length):
            array = array.T
        limits.check_shape(len(array), array.size // len(array))
        if len(array) in by_length:
            by_length[len(array)] += _columns(name, array)
        else:
            yield f"{path}.{name}".strip("."), _columns("", array)
    yield from ((path, columns) for columns in by_length.values())


def _of_structs(items: Sequence[Any]) -> Mapping[str, Any] | None:
    """Structs of single values are rows. Others, and the items of a cell array, go by number."""
    if items and all(isinstance(each, dict) and all(map(np.isscalar, each.values())) for each in items):
        return {name: np.array([each.get(name, np.nan) for each in items], object) for name in items[0]}
    return {str(at): each for at, each in enumerate(items, 1)} if len(items) <= _MOST_RECORDS else None


def _plain(array: _Array) -> _Array | None:
    """A vector or a matrix of numbers, times or text, in this machine's byte order."""
    array = np.squeeze(np.asarray(array))
    kind = array.dtype.kind
    if array.ndim > 2 or kind == "V" or (kind == "O" and not all(map(np.isscalar, array.flat))):
        return None
    if kind in "SO":
        texts = [each.decode(errors="replace") if isinstance(each, bytes) else each for each in array.flat]
        return np.array(texts, object).reshape(array.shape)
    return array.astype(np.float64 if kind in "bf" else array.dtype.newbyteorder("="))


def _columns(name: str, array: _Array) -> list[_Column]:
    if array.ndim == 2:
        return [
            it for at, values in enumerate(array.T, 1) for it in _columns(name and f"{name}.{at}", values)
        ]
    if array.dtype.kind == "c":
        return [(f"{name}.real".lstrip("."), array.real), (f"{name}.imag".lstrip("."), array.imag)]
    return [(name, array)]
