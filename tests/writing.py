"""Writes scenes in other programs' formats, from their descriptions and not from our readers."""

import base64
import json
from fractions import Fraction

import av
import numpy as np
import PIL.Image
from making import image

from plenoscope.core.image import write_image


def ply_columns(splats):
    count, bands, _ = splats.sh.shape
    columns = dict(zip("xyz", splats.means.T, strict=True))
    with np.errstate(divide="ignore"):
        columns["opacity"] = np.log(splats.opacities) - np.log1p(-splats.opacities)
    groups = {"scale": np.log(splats.scales), "rot": 3 * splats.quats, "f_dc": splats.sh[:, 0]}
    groups["f_rest"] = splats.sh[:, 1:].transpose(0, 2, 1).reshape(count, 3 * bands - 3)
    return columns | {f"{k}_{i}": c for k, group in groups.items() for i, c in enumerate(group.T)}


def save_ply(path, columns, form="binary_little_endian", comment="made for a test", end="\n"):
    types = {"f4": "float", "f8": "double", "u1": "uchar"}
    order = ">" if "big" in form else "<"
    rows = np.rec.fromarrays(
        list(columns.values()), [(k, order + v.dtype.str[1:]) for k, v in columns.items()]
    )
    lines = ["ply", f"format {form} 1.0", f"comment {comment}", f"element vertex {len(rows)}"]
    lines += [f"property {types[v.dtype.str[1:]]} {k}" for k, v in columns.items()]
    lines += ["element face 0", "property list uchar int vertex_indices", "end_header"]
    lines += [" ".join(map(str, row)) for row in rows.tolist()] * (form == "ascii")
    path.write_bytes(end.join([*lines, ""]).encode() + rows.tobytes() * (form != "ascii"))
    return path


def save_old_sog(folder, splats):
    """Version 1, with a palette entry for each Gaussian."""
    folder.mkdir(parents=True)
    count, meta = len(splats), {}

    def save(name, levels, width=16):
        rgba = np.full((-(-len(levels) // width) * width, 4), 255, np.uint8)
        rgba[: len(levels), : levels.shape[1]] = levels
        picture = PIL.Image.fromarray(rgba.reshape(-1, width, 4))
        picture.save(folder / f"{name}.webp", lossless=True, exact=True)

    def stepped(key, values, steps, files, axis=0):
        low, high = values.min(axis), values.max(axis)
        meta[key] = {"shape": list(values.shape), "mins": low.tolist(), "maxs": high.tolist()}
        meta[key]["files"] = [f"{name}.webp" for name in files]
        return np.rint((values - low) / (high - low) * steps).astype(int)

    logs = np.sign(splats.means) * np.log1p(np.abs(splats.means))
    places = stepped("means", logs, 65535, ["means_l", "means_u"])
    save("means_l", places & 255)
    save("means_u", places >> 8)
    save("scales", stepped("scales", np.log(splats.scales), 255, ["scales"]))
    logits = ply_columns(splats)["opacity"].clip(-6, 6)
    save("sh0", stepped("sh0", np.column_stack([splats.sh[:, 0], logits]), 255, ["sh0"]))
    largest = np.abs(splats.quats).argmax(axis=1)
    rest = [np.delete(q * np.sign(q[i]), i) for q, i in zip(splats.quats, largest, strict=True)]
    save("quats", np.column_stack([np.rint((np.array(rest) / 2**0.5 + 0.5) * 255), 252 + largest]))
    meta["quats"] = {"files": ["quats.webp"]}
    entries = stepped("shN", splats.sh[:, 1:].reshape(-1, 3), 255, ["centroids", "labels"], None)
    save("centroids", entries, 64 * (splats.sh.shape[1] - 1))
    save("labels", np.column_stack([np.arange(count) & 255, np.arange(count) >> 8]))
    (folder / "meta.json").write_text(json.dumps(meta))
    return folder


def save_gltf(path, splats, node, embedded=False):
    """With all the attributes interleaved in one buffer."""
    name = "KHR_gaussian_splatting"
    arrays = {"POSITION": splats.means, f"{name}:SCALE": splats.scales}
    arrays[f"{name}:ROTATION"] = splats.quats[:, [1, 2, 3, 0]]
    arrays[f"{name}:OPACITY"] = splats.opacities[:, None]
    for band in range(splats.sh.shape[1]):
        degree = int(band**0.5)
        arrays[f"{name}:SH_DEGREE_{degree}_COEF_{band - degree**2}"] = splats.sh[:, band]
    table = np.hstack(list(arrays.values())).astype("<f4")
    offsets = 4 * np.cumsum([0] + [array.shape[1] for array in arrays.values()])
    path.with_name("the data.bin").write_bytes(table.tobytes())
    inline = "data:application/octet-stream;base64," + base64.b64encode(table.tobytes()).decode()
    accessors = [
        {"bufferView": 0, "byteOffset": int(offset), "componentType": 5126, "count": len(splats)}
        | {"type": {1: "SCALAR", 3: "VEC3", 4: "VEC4"}[array.shape[1]]}
        for offset, array in zip(offsets, arrays.values(), strict=False)
    ]
    primitive = {"attributes": {key: i for i, key in enumerate(arrays)}, "extensions": {name: {}}}
    document = {
        "scenes": [{"nodes": [0]}],
        "nodes": [node | {"children": [1]}, {"mesh": 0}],
        "meshes": [{"primitives": [primitive]}],
        "accessors": accessors,
        "bufferViews": [{"buffer": 0, "byteLength": table.nbytes, "byteStride": int(offsets[-1])}],
        "buffers": [{"uri": inline if embedded else "the%20data.bin", "byteLength": table.nbytes}],
    }
    path.write_text(json.dumps(document))
    return path


def save_checkpoint(path, splats, trainer="gsplat", rows=slice(None)):
    import torch

    columns = ply_columns(splats)
    arrays = {"means": splats.means, "scales": np.log(splats.scales), "quats": 2 * splats.quats}
    if trainer == "gsplat":
        arrays |= {
            "opacities": columns["opacity"],
            "sh0": splats.sh[:, :1],
            "shN": splats.sh[:, 1:],
        }
    else:
        arrays |= {"opacities": columns["opacity"][:, None], "features_dc": splats.sh[:, 0]}
        arrays["features_rest"] = splats.sh[:, 1:]
    tensors = {k: torch.nn.Parameter(torch.from_numpy(v[rows])) for k, v in arrays.items()}
    state, rest = torch.nn.ParameterDict(tensors).state_dict(), {"step": 29999}
    if trainer != "gsplat":
        optimiser = torch.optim.Adam(tensors.values())
        rest |= {"optimizers": {"means": optimiser.state_dict()}, "lr": np.float64(0.1)}
        state = {f"_model.gauss_params.{key}": value for key, value in state.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save(rest | {"splats" if trainer == "gsplat" else "pipeline": state}, path)
    return path


def _camera_to_world(camera):
    return np.linalg.inv(camera.world_to_camera)


def save_photos(folder, photos, name="photo_{}.png"):
    for i, photo in enumerate(photos):
        write_image(folder / name.format(i), photo)


def save_transforms(file, cameras, style, folder="images", **more):
    """nerfstudio has the lens in each frame, instant-ngp once, and Blender only its angle."""
    first, frames = cameras[0], []
    lens = dict(
        zip(("w", "h", "fl_x", "fl_y", "cx", "cy"), (*first.size, *first.intrinsics), strict=True)
    )
    for i, camera in enumerate(cameras):
        matrix = _camera_to_world(camera) * (1, -1, -1, 1)
        name = f"./{folder}/photo_{i}" + ".png" * (style != "blender")
        frames.append({"file_path": name, "transform_matrix": matrix.tolist()})
        frames[-1] |= lens if style == "nerfstudio" else {}
    top = {"camera_angle_x": 2 * np.arctan(first.width / 2 / first.fx)}
    top |= lens if style == "instant-ngp" else {}
    file.write_text(json.dumps(top | more | {"frames": frames[::-1]}), encoding="utf-8-sig")


def save_inria_cameras(file, cameras):
    rows = [
        {"id": i, "img_name": f"photo_{i}", "width": 2 * c.width, "height": 2 * c.height}
        | {"position": c.position.tolist(), "rotation": _camera_to_world(c)[:3, :3].tolist()}
        | {"fx": 2 * c.fx, "fy": 2 * c.fy}
        for i, c in enumerate(cameras)
    ]
    file.write_text(json.dumps(rows))


def save_llff(file, cameras):
    rows = []
    for camera in cameras:
        right, down, forward, position = _camera_to_world(camera)[:3].T
        lens = 4 * camera.height, 4 * camera.width, 4 * camera.fx
        rows.append([*np.column_stack([down, right, -forward, position, lens]).ravel(), 1, 9])
    np.save(file, rows)


def ycbcr(rgb, bits=10, full=True, weights=(0.2126, 0.0722)):
    """(3, H, W) integers, by the formulas of H.273."""
    red, green, blue = np.moveaxis(rgb, -1, 0)
    kr, kb = weights
    luma = kr * red + (1 - kr - kb) * green + kb * blue
    chroma = np.array([(blue - luma) / (1 - kb), (red - luma) / (1 - kr)]) / 2
    unit, peak = 2 ** (bits - 8), 2**bits - 1
    planes = [peak * luma, *(peak * chroma + 128 * unit)]
    planes = planes if full else unit * np.array([16 + 219 * luma, *(128 + 224 * chroma)])
    return np.rint(planes).clip(0, peak).astype("<u2" if bits > 8 else "u1")


def snaked(views):
    """(N, H, W, 3) along the serpentine."""
    return np.concatenate([row[:: -1 if i % 2 else 1] for i, row in enumerate(views)])


def padded(frames):
    return np.pad(frames, [(0, 0), *((0, -side % 8) for side in frames.shape[1:3]), (0, 0)], "edge")


def save_pgx(folder, views):
    for row, col in np.ndindex(views.shape[:2]):
        for channel, plane in enumerate(ycbcr(views[row, col])):
            (folder / str(channel)).mkdir(parents=True, exist_ok=True)
            header = "PG ML +10 {1} {0} \n".format(*plane.shape).encode()
            (folder / f"{channel}/{col:03d}_{row:03d}.pgx").write_bytes(
                header + plane.astype(">u2").tobytes()
            )
    return folder


def save_yuv(path, frames, **coding):
    path.write_bytes(b"".join(ycbcr(frame, **coding).tobytes() for frame in frames))
    return path


def save_video(path, frames, codec="ffv1", rgb=False, **coding):
    """Without loss, and with nothing said of its colours."""
    with av.open(str(path), "w", format="hevc" if path.suffix == ".hevc" else None) as container:
        options = {"x265-params": "lossless=1:log-level=none"} if codec == "libx265" else {}
        stream = container.add_stream(codec, Fraction(25), options)
        coder, (height, width) = stream.codec_context, frames.shape[1:3]
        coder.height, coder.width = height, width
        coder.pix_fmt = "bgr0" if rgb else "yuv444p10le"
        for picture in frames:
            frame = av.VideoFrame.from_ndarray(image(picture).samples, "rgb24")
            if not rgb:
                frame = av.VideoFrame(width, height, "yuv444p10le")
                for plane, values in zip(frame.planes, ycbcr(picture, **coding), strict=True):
                    np.frombuffer(plane, "<u2").reshape(height, -1)[:, :width] = values
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
