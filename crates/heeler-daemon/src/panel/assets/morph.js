// The files of this folder are served as one module.
// This one brings the document in line with new HTML, and leaves alone all that is the same.

/** @typedef {Record<string, string>} Parts Each part's HTML by its id. */
/** @typedef {(id: string) => Element} PartOf */

/** Attributes that belong to the person or to this script. */
const OURS = new Set(['open', 'style', 'aria-busy'])

/** Elements whose content belongs to the person or to this script. */
const FILLED_HERE = 'time, textarea, [data-source]'

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id))

/** @param {string} selector */
const all = (selector) => [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(selector))]

/** @param {string} html */
function parse(html) {
  const template = document.createElement('template')
  template.innerHTML = html
  return /** @type {Element} */ (template.content.firstElementChild)
}

/** @param {Parts} parts */
function patch(parts) {
  // Looked up first, as a part may leave the document on its way to another place.
  const known = new Map(all('[id]').map((element) => [element.id, element]))
  /** @type {PartOf} */
  const partOf = (id) => known.get(id) ?? built(parse(parts[id]), partOf)
  for (const [id, html] of Object.entries(parts)) {
    const old = known.get(id)
    if (old) morph(old, parse(html), partOf)
  }
}

/** @param {Element} old @param {Element} fresh @param {PartOf} partOf */
function morph(old, fresh, partOf) {
  for (const name of old.getAttributeNames()) {
    if (!OURS.has(name) && !fresh.hasAttribute(name)) old.removeAttribute(name)
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value)
  }
  if (!old.matches(FILLED_HERE)) morphChildren(old, fresh, partOf)
}

/** @param {Element} parent @param {Element} fresh @param {PartOf} partOf */
function morphChildren(parent, fresh, partOf) {
  const spare = Map.groupBy(parent.childNodes, kindOf)
  const wanted = new Set(Array.from(fresh.childNodes, (it) => counterpart(it, spare.get(kindOf(it))?.shift(), partOf)))
  // Removed first, so that what stays need not move: a node that moves loses its focus.
  for (const node of Array.from(parent.childNodes)) if (!wanted.has(node)) node.remove()
  let next = parent.firstChild
  for (const node of wanted) {
    if (node === next) next = node.nextSibling
    else parent.insertBefore(node, next)
  }
}

/**
 * The node that stands for `fresh` from now on.
 * @param {ChildNode} fresh @param {ChildNode | undefined} old @param {PartOf} partOf @returns {ChildNode}
 */
function counterpart(fresh, old, partOf) {
  if (fresh instanceof HTMLTemplateElement) return partOf(fresh.id)
  if (!old) return fresh instanceof Element ? built(fresh, partOf) : fresh
  if (old instanceof Element && fresh instanceof Element) morph(old, fresh, partOf)
  else if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue
  return old
}

/** A form's call counts, so that what was typed for one never goes to another. @param {Node} node */
function kindOf(node) {
  if (!(node instanceof HTMLElement)) return node.nodeName
  return [node.tagName, node.id || node.className, node.dataset.route, node.dataset.body].join()
}

/** @param {Element} fresh @param {PartOf} partOf */
function built(fresh, partOf) {
  for (const slot of fresh.querySelectorAll('template')) slot.replaceWith(partOf(slot.id))
  return fresh
}
