export const $ = (/** @type {string} */ id) => document.getElementById(id);

/** Text among the `children` stays text. @param {string} tag @param {object} properties @param {(Node | string)[]} children */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const counted = (/** @type {number} */ count) => count.toLocaleString("en");

/** Wraps a handler, so that its failure is shown and the page goes on. @param {(event?: Event) => unknown} handler */
export const guarded = (handler) => async (/** @type {Event | undefined} */ event) => {
  event?.preventDefault();
  $("error").hidden = true;
  try {
    await handler(event);
  } catch (error) {
    Object.assign($("error"), { textContent: error.message ?? error, hidden: false });
  }
};
