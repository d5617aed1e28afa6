// Puts files and generated data on the GPU.

import { heatImage } from "./draw.js";
import { rust } from "./rust.js";

/** @typedef {import("wycl").Gpu} Gpu */
/** The array owns the memory, and the view has the shape. @typedef {{ array: import("wycl").GpuArray, view: import("wycl").GpuArray, name: string, picture?: ImageData }} Data */

const MAX_BYTES = 512 << 20;

/** @param {Gpu} gpu @returns {Data} */
export function hills(gpu) {
  const [rows, columns] = [360, 540];
  const height = (/** @type {number} */ y, /** @type {number} */ x) =>
    Math.sin(x / 41) * Math.cos(y / 33) + 1.5 * Math.exp(-((x - 330) ** 2 + (y - 190) ** 2) / 9000);
  const values = Float32Array.from({ length: rows * columns }, (_, n) => height(Math.floor(n / columns), n % columns));
  const array = gpu.array(values, { shape: [rows, columns] });
  return { array, view: array, name: "hills:", picture: heatImage(values, array.shape) };
}

/** @param {Gpu} gpu @param {File} file @returns {Promise<Data>} */
export async function fromFile(gpu, file) {
  try {
    checkSize(gpu, file.size);
    return await (file.type.startsWith("image/") ? fromImage : fromNpy)(gpu, file);
  } catch (error) {
    throw new Error(`Cannot read ${file.name}: ${error.message}`);
  }
}

/** @param {Gpu} gpu @param {number} bytes */
function checkSize(gpu, bytes) {
  const most = Math.min(gpu.device.limits.maxBufferSize, MAX_BYTES);
  if (bytes > most) throw new Error(`it is too large: ${bytes} bytes, and this page takes ${most}`);
}

/** @param {Gpu} gpu @param {File} file @returns {Promise<Data>} */
async function fromImage(gpu, file) {
  const bitmap = await createImageBitmap(file);
  const { width, height } = bitmap;
  checkSize(gpu, 4 * width * height);
  const pen = new OffscreenCanvas(width, height).getContext("2d");
  pen.drawImage(bitmap, 0, 0);
  const picture = pen.getImageData(0, 0, width, height);
  const pixels = gpu.array(picture.data, { dtype: "u8x4", shape: [height, width] });
  const array = pixels.map("dot(vec3f(x.rgb), vec3f(0.2126, 0.7152, 0.0722))", { dtype: "f32" }).run();
  pixels.destroy();
  return { array, view: array, name: `${file.name}: brightness,`, picture };
}

/** @param {Gpu} gpu @param {File} file @returns {Promise<Data>} */
async function fromNpy(gpu, file) {
  const npy = (await rust()).read_npy(new Uint8Array(await file.arrayBuffer()));
  const { dtype, shape, is_column_major: isColumnMajor, bytes } = npy;
  npy.free();
  const array = gpu.array(bytes.buffer, { dtype, shape: isColumnMajor ? shape.toReversed() : shape });
  return { array, view: isColumnMajor ? array.transpose() : array, name: `${file.name}:` };
}
