/** @typedef {import("./order.js").Pipeline} Pipeline */
/**
 * It is proven once the device has accepted a submission with it.
 * @typedef {{ group: GPUBindGroup, resources: object[], isProven: boolean }} BindGroup
 */
/** @typedef {{ pipeline: Pipeline, bound: BindGroup, offsets: number[], x: number, y: number }} Dispatch */
/** @typedef {{ from: GPUBuffer, start: number, to: GPUBuffer, at: number, size: number }} Copy */

/** Dispatches and copies, in order. */
export class Commands {
  /** @type {(Dispatch | Copy)[]} */
  #commands = [];
  /** Those that were still compiling. @type {Pipeline[]} */
  pipelines = [];
  /** @type {BindGroup[]} */
  groups = [];
  /** @type {BindGroup[]} */
  unproven = [];
  /** @type {GPUBuffer[]} */
  copied = [];

  /**
   * @param {Pipeline} pipeline @param {BindGroup} bound @param {number} paramsAt @param {number} constantsAt
   * @param {number} x @param {number} y
   */
  dispatch(pipeline, bound, paramsAt, constantsAt, x, y) {
    this.#commands.push({ pipeline, bound, offsets: [paramsAt, constantsAt], x, y });
    if (!pipeline.isReady) this.pipelines.push(pipeline);
    if (bound === this.groups.at(-1)) return;
    this.groups.push(bound);
    if (!bound.isProven) this.unproven.push(bound);
  }

  /** @param {GPUBuffer} from @param {number} start @param {GPUBuffer} to @param {number} at @param {number} size */
  copy(from, start, to, at, size) {
    this.#commands.push({ from, start, to, at, size });
    this.copied.push(from, to);
  }

  /** Whether all the buffers and textures that they use pass the `test`. @param {(resource: object) => boolean} test */
  every(test) {
    return this.copied.every(test) && this.groups.every(({ resources }) => resources.every(test));
  }

  /** @returns {import("./order.js").Uses} */
  uses() {
    return this.#commands.flatMap((command) =>
      "pipeline" in command
        ? command.bound.resources.map(
            (resource, n) => /** @type {[object, boolean]} */ ([resource, command.pipeline.writes[n]]),
          )
        : [
            [command.from, false],
            [command.to, true],
          ],
    );
  }

  /** A pass takes only the commands of a plan, which has no copies. @param {GPUCommandEncoder | GPUComputePassEncoder} target */
  appendTo(target) {
    const encoder = "beginComputePass" in target ? target : undefined;
    let pass = encoder ? undefined : /** @type {GPUComputePassEncoder} */ (target);
    /** @type {Dispatch | undefined} */
    let last;
    for (const command of this.#commands) {
      if ("pipeline" in command) {
        const { pipeline, bound, offsets, x, y } = command;
        pass ??= /** @type {GPUCommandEncoder} */ (encoder).beginComputePass();
        if (pipeline !== last?.pipeline) pass.setPipeline(pipeline.get());
        if (bound !== last?.bound || offsets.some((offset, n) => offset !== last?.offsets[n]))
          pass.setBindGroup(0, bound.group, offsets);
        pass.dispatchWorkgroups(x, y);
        last = command;
      } else {
        pass?.end();
        pass = last = undefined;
        encoder?.copyBufferToBuffer(command.from, command.start, command.to, command.at, command.size);
      }
    }
    if (encoder) pass?.end();
  }
}
