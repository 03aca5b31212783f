import { byId, createElement, setText } from './dom.js';

const SPAN_MILLIS = 30_000;
const LONGEST_SAMPLE_MILLIS = 1000; // a longer interval is drawn as a gap
const MARGIN = 20; // as the padding of #lanes
const FULL_QUEUE = 12;
const samples = [];

const theme = getComputedStyle(document.documentElement);
const getColor = (name) => theme.getPropertyValue(`--${name}`);

/** Why a node has no report: both a label and the name of a CSS color. */
const getMissingReportCause = (node) => (node.state === 'UP' ? 'unresponsive' : { SUSPENDED: 'frozen', DOWN: 'down' }[node.state]);

function describeNode(node) {
  if (!node.lock) return getMissingReportCause(node);
  const { holding, waiters } = node.lock;
  return [holding && 'holds', waiters && `${waiters} wait`].filter(Boolean).join(', ') || 'idle';
}

function showLabels(nodes) {
  const lanes = byId('lanes');
  nodes.forEach((node, i) => {
    if (!lanes.children[i]) {
      const status = Object.assign(createElement('span'), { className: 'note' });
      lanes.append(createElement('li', createElement('strong', `Node ${node.number}`), status));
    }
    setText(lanes.children[i].lastChild, describeNode(node));
  });
}

export function showTimeline({ epochMillis: now, nodes, events }) {
  samples.push({ time: now, nodes });
  while (samples[0].time < now - SPAN_MILLIS - LONGEST_SAMPLE_MILLIS) samples.shift();
  showLabels(nodes);

  const canvas = byId('timeline');
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext('2d');
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = '12px system-ui, sans-serif';

  const toX = (time) => Math.round(width * (1 - (now - time) / SPAN_MILLIS));
  const pitch = (height - 2 * MARGIN) / nodes.length;
  const drawRectangle = (name, ...shape) => {
    context.fillStyle = getColor(name);
    context.fillRect(...shape);
  };
  // from and to are fractions of the lane's height
  const drawBand = (name, lane, left, right, from, to) =>
    drawRectangle(name, left, MARGIN + lane * pitch + 3 + from * (pitch - 6), right - left, (to - from) * (pitch - 6));
  const drawLabel = (name, text, centre, y) => {
    const half = context.measureText(text).width / 2;
    context.fillStyle = getColor(name);
    context.fillText(text, Math.min(Math.max(centre, half), width - half) - half, y);
  };

  nodes.forEach((_, lane) => drawBand('ground', lane, 0, width, 0, 1));
  samples.slice(0, -1).forEach((sample, i) => {
    const left = toX(sample.time);
    const right = toX(Math.min(samples[i + 1].time, sample.time + LONGEST_SAMPLE_MILLIS));
    sample.nodes.forEach((node, lane) => {
      if (!node.lock) return drawBand(getMissingReportCause(node), lane, left, right, 0, 1);
      if (node.lock.holding) drawBand('holding', lane, left, right, 0, 0.4);
      drawBand('waiting', lane, left, right, 1 - 0.55 * Math.min(1, node.lock.waiters / FULL_QUEUE), 1);
    });
  });
  for (let ago = 0; ago <= SPAN_MILLIS; ago += 10_000) {
    drawLabel('muted', ago ? `−${ago / 1000} s` : 'now', toX(now - ago), height - 4);
  }
  for (const { mark, epochMillis } of events) {
    if (!mark || toX(epochMillis) < 0) continue;
    drawRectangle('bad', toX(epochMillis) - 1, MARGIN - 3, 2, height - 2 * MARGIN + 3);
    drawLabel('bad', mark, toX(epochMillis), 12);
  }
}
