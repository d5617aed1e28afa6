// All that the demos ask of wycl. The page shows these functions as they stand.

export function crossFilter(gpu, columns, brushes) {
  const inside = columns.map(({ values }, n) => values.between(...brushes[n]));
  // Each histogram counts what the other brushes hold.
  const histograms = columns.map(({ values, bins, range }, n) =>
    values.histogram({ bins, range, where: inside.toSpliced(n, 1) }),
  );
  const rows = inside[0].reduce("count-nonzero", { where: inside.slice(1) });
  return gpu.together([rows, ...histograms]);
}

export function cullAndSort(points, camera, order, count) {
  const constants = { camera: { mat4x4: camera } };
  const seen = points.map("camera * vec4f(x.xyz, 1)", { constants });
  const inView = seen.map("all(abs(x.xy) < x.ww)", { dtype: "bool" });
  const depths = seen.member(3);
  const farthestFirst = depths.argsort({ descending: true, where: inView });
  // In each frame: plan.set("camera", camera); plan.run();
  return farthestFirst.prepare(order.first(count));
}
