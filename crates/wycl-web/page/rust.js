/** The page's own WebAssembly, which is large, and so is loaded only for a .npy file or the conformance suite. */
export async function rust() {
  const module = await import("./wycl_web.js");
  await module.default();
  return module;
}
