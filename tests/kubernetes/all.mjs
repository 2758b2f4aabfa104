// The suite `kubernetes`. Its parts take turns, since they restart the server or cut a node off.
import './cluster.mjs';

if (process.env.KUBERNETES_LONG) await import('./long.mjs');
