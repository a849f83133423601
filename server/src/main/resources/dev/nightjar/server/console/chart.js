import uPlot from './uplot.js';
import { el } from './dom.js';

const colour = name => () => getComputedStyle(document.body).getPropertyValue(name);
const time = seconds => new Date(1000 * seconds).toLocaleTimeString('en-GB');

/** Makes a chart that follows its element's width. Points are [seconds, value, value...]. */
export function chart(signal, labels, format, fromZero = true) {
  const element = el('.chart', { role: 'img', 'aria-label': 'Chart of ' + labels.join(', ') });
  const axis = { stroke: colour('--muted'), font: '11px system-ui', ticks: { show: false } };
  const plot = new uPlot({
    width: 300,
    height: 150,
    cursor: { y: false, drag: { x: false } },
    legend: { live: false },
    scales: {
      x: { range: ({ data: [times] }) => (times.length > 0 ? [Math.min(times[0], times.at(-1) - 60), times.at(-1)] : [null, null]) },
      y: fromZero ? { range: (unused, least, most) => [0, most > 0 ? 1.15 * most : 1] } : {},
    },
    axes: [
      { ...axis, size: 26, space: 90, grid: { show: false }, values: (unused, ticks) => ticks.map(time) },
      { ...axis, size: 58, grid: { stroke: colour('--line'), width: 1 }, values: (unused, ticks) => ticks.map(format) },
    ],
    series: [{}, ...labels.map((label, i) => ({ label, width: 2, stroke: colour('--series-' + i % 8), points: { show: !fromZero } }))],
  }, [[], ...labels.map(() => [])], element);
  const sizes = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: 150 }));
  sizes.observe(element);
  signal.addEventListener('abort', () => { sizes.disconnect(); plot.destroy(); });
  return { element, draw: points => plot.setData([0, ...labels].map((unused, i) => points.map(point => point[i] ?? null))) };
}
