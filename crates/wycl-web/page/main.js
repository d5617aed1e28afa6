import { cloud } from "./cloud.js";
import { start } from "./demo.js";
import { $ } from "./dom.js";
import { filter } from "./filter.js";
import { crossFilter, cullAndSort } from "./jobs.js";
import { startReport, sumRate } from "./report.js";
import { startTool } from "./tool.js";
import * as wycl from "./wycl.js";

/** The GB/s of a sum from which the demos take their second size, and their third. */
const RATES = [8, 60];

$("filter-code").textContent = crossFilter;
$("cloud-code").textContent = cullAndSort;

try {
  const gpu = await wycl.open();
  // Browsers withhold the model, but tell its maker and family.
  const { description, vendor, architecture, isFallbackAdapter } = gpu.device.adapterInfo ?? {};
  const name = description || [vendor, architecture].join(" ").trim() || "unnamed";
  const remark = isFallbackAdapter
    ? ". That is a program on your CPU and no GPU, so plain JavaScript will win here."
    : "";
  $("adapter").textContent = `Adapter: ${name}${remark}`;
  gpu.device.lost.then(({ message }) => {
    $("adapter").textContent = `The adapter was lost, so load the page again. ${message}`;
  });

  const tier = sumRate(gpu, 2 ** 22).then((rate) => RATES.filter((least) => rate >= least).length);
  startReport(gpu, [start("filter", filter(gpu), tier), start("cloud", cloud(gpu), tier)]);
  tier.finally(() => startTool(gpu));
} catch (error) {
  $("adapter").textContent = error.message;
  $("unavailable").hidden = false;
  document.body.classList.add("without-gpu");
}
