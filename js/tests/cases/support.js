export const USAGE = { copySource: 4, copyTarget: 8, storage: 128 };

/** Seeded numbers from 0 up to 1. */
export function random(length, seed = 1) {
  let state = seed;
  return Array.from({ length }, () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (state >>> 8) / 2 ** 24;
  });
}

export const integers = (length, limit, seed) => random(length, seed).map((value) => Math.floor(value * limit));
export const range = (length) => Array.from({ length }, (_, index) => index);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const rows = (values, length) =>
  range(values.length / length).map((row) => values.slice(row * length, (row + 1) * length));
export const columns = (values, length) =>
  range(length).map((column) => values.filter((_, index) => index % length === column));
export const argsort = (values, sign = 1) => range(values.length).sort((a, b) => sign * (values[a] - values[b]));

export const sorted = (values) => values.toSorted((a, b) => a - b);
export const mean = (values) => sum(values) / values.length;

export function cumsum(values) {
  let total = 0;
  return values.map((value) => {
    total += value;
    return total;
  });
}

export function shown(value) {
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value !== "object") return String(value);
  if ("length" in value) return `[${Array.from(value, shown).join(", ")}]`;
  const members = Object.entries(value).map(([name, member]) => `${name}: ${shown(member)}`);
  return `{ ${members.join(", ")} }`;
}

export function equal(found, expected) {
  const [a, b] = [shown(found), shown(expected)];
  if (a === b) return;
  const start = Math.max(0, [...a].findIndex((character, index) => character !== b[index]) - 40);
  throw new Error(`found ${a.slice(start, start + 200)}, expected ${b.slice(start, start + 200)}`);
}

export function near(found, expected, tolerance = 1e-5) {
  const [a, b] = [found, expected].map((value) => (typeof value === "number" ? [value] : Array.from(value)));
  const isNear =
    a.length === b.length &&
    a.every((value, index) => Math.abs(value - b[index]) <= tolerance * (1 + Math.abs(b[index])));
  if (!isNear) equal(a, b);
}

/** `work` must throw or reject with an error of this class and code, whose message has `text`. */
export async function refused(kind, code, text, work) {
  const error = await (async () => work())().then(
    () => new Error("nothing was thrown"),
    (thrown) => thrown,
  );
  if (error instanceof kind && error.code === code && error.message.includes(text)) return;
  throw new Error(`${work}: expected ${code} with "${text}", found ${error.name} ${error.code}: ${error.message}`);
}

/** How often `work` calls each of the `methods` of the device or its queue. */
export async function counted(device, methods, work) {
  const [counts, ownerOf] = [methods.map(() => 0), (method) => (method in device ? device : device.queue)];
  for (const [index, method] of methods.entries()) {
    const plain = ownerOf(method)[method].bind(ownerOf(method));
    ownerOf(method)[method] = (...given) => {
      counts[index]++;
      return plain(...given);
    };
  }
  try {
    await work();
    return counts;
  } finally {
    for (const method of methods) delete ownerOf(method)[method];
  }
}

/** Reads a buffer with no help from wycl. */
export async function contents(device, buffer, TypedArray) {
  const staging = device.createBuffer({ size: buffer.size, usage: 1 | USAGE.copyTarget });
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(buffer, 0, staging, 0, buffer.size);
  device.queue.submit([encoder.finish()]);
  await staging.mapAsync(1);
  return new TypedArray(staging.getMappedRange().slice(0));
}

export function bufferWith(device, data, usage = USAGE.storage | USAGE.copySource) {
  const buffer = device.createBuffer({ size: data.byteLength, usage, mappedAtCreation: true });
  new data.constructor(buffer.getMappedRange()).set(data);
  buffer.unmap();
  return buffer;
}
