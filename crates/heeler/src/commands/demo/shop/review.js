export const meta = {
  name: 'review',
  description: 'Review each file, then verify what was found',
  phases: [{ title: 'Review' }, { title: 'Verify' }],
}

/** @typedef {{ line: number, severity: 'low' | 'high', summary: string }} Finding */

const FINDINGS = {
  type: 'object',
  required: ['findings'],
  properties: {
    findings: {
      type: 'array',
      items: {
        type: 'object',
        required: ['line', 'severity', 'summary'],
        properties: {
          line: { type: 'integer' },
          severity: { enum: ['low', 'high'] },
          summary: { type: 'string' },
        },
      },
    },
  },
}

const VERDICT = {
  type: 'object',
  required: ['real', 'evidence'],
  properties: { real: { type: 'boolean' }, evidence: { type: 'string' } },
}

phase('Review')
const reviews = await pipeline(
  ['cart.js', 'orders.js', 'stock.js'],
  (/** @type {string} */ file) => agent(`Review ${file} for bugs.`, { label: file, schema: FINDINGS }),
  (/** @type {{ findings: Finding[] }} */ { findings }, /** @type {string} */ file) => {
    log(`${file}: ${findings.map((finding) => finding.summary).join('; ') || 'nothing found'}`)
    return findings.map((finding) => ({ ...finding, place: `${file}:${finding.line}` }))
  },
)

phase('Verify')
const report = await pipeline(reviews.flat(), async (/** @type {Finding & { place: string }} */ { place, summary }) => {
  const { real, evidence } = await agent(`Verify ${place}: ${summary}.`, { label: place, schema: VERDICT })
  return `${place}  ${summary}\n  ${real ? 'confirmed' : 'not confirmed'}: ${evidence}`
})
return report.join('\n')
