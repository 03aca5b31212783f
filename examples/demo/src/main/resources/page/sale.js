import { byId, setEnabled, setText } from './dom.js';
import { describeStall, STALL_MILLIS } from './stall.js';

const LOCKS = {
  none: { label: 'with no lock', cause: 'Buyers read the same stock and overwrote each other.' },
  jvm: { label: 'with a JVM lock', cause: 'Each node has a lock of its own, which the others ignore.' },
  baton: { label: 'with Baton', cause: 'That is a bug in Baton, unless the stock was changed by hand.' },
};

function describeRunningSale(state) {
  const { sale } = state;
  if (sale.idleMillis > sale.config.workMillis + STALL_MILLIS) {
    return ['waiting', describeStall(state, sale.retryReason)];
  }
  if (sale.stopped) return ['', 'Stopping. Waiting for the requests in flight.'];
  return ['', sale.restocked ? 'Selling. Nothing is oversold so far.' : 'Setting the stock.'];
}

/** Returns a CSS class and a sentence, based on the responses that the buyers got. */
function describeResult(state) {
  const { sale, stock } = state;
  if (!sale) return ['', 'Try it with no lock first, then with Baton.'];
  if (sale.failure) return ['bad', sale.failure];
  const unsold = sale.config.items - sale.sold;
  if (unsold < 0) return ['bad', `Oversold by ${-unsold}. ${LOCKS[sale.config.lock].cause}`];
  if (sale.running) return describeRunningSale(state);
  if (unsold === 0) return ['good', 'Sold exactly the stock.'];
  if (!sale.restocked) return ['', 'Stopped before the sale began.'];
  // A stopped sale leaves stock behind. One that ran to its end can lack an item per lost response.
  const isStockMissing = sale.stopped ? !stock : unsold > sale.lostResponses;
  if (isStockMissing && sale.redisRestarted) {
    return ['', `Nothing oversold, but ${unsold} went unsold: Redis lost the stock. A lock is not a backup.`];
  }
  if (sale.stopped) return ['', `Stopped after ${sale.sold} of ${sale.config.items} sales.`];
  if (isStockMissing) return ['bad', `Nothing oversold, but ${unsold} cannot be accounted for.`];
  return ['good', `Nothing oversold. ${unsold} went to buyers whose responses were lost with a node.`];
}

function showResult([className, sentence]) {
  byId('result').className = `banner ${className}`;
  setText(byId('result'), sentence);
}

export function showSaleUnavailable(state) {
  showResult(['waiting', describeStall(state)]);
  setText(byId('stock'), '?');
}

export function showSale(state) {
  const { sale } = state;
  showResult(describeResult(state));
  setText(byId('stock'), state.stock ?? '?');
  setEnabled(byId('start'), !sale?.running);
  setEnabled(byId('stop'), Boolean(sale?.running) && !sale.stopped);
  if (!sale) return;

  const { items, lock } = sale.config;
  setText(byId('sold'), sale.sold);
  setText(byId('items'), items);
  setText(byId('sale-lock'), LOCKS[lock].label);
  setText(byId('sold-out'), sale.soldOutResponses);
  setText(byId('retries'), sale.unavailableResponses);
  setText(byId('lost'), sale.lostResponses);
  const toPercent = (count) => `${(100 * count) / Math.max(items, sale.sold)}%`;
  byId('within').style.width = toPercent(Math.min(sale.sold, items));
  byId('beyond').style.width = toPercent(Math.max(0, sale.sold - items));
}
