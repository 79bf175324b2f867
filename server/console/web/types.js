// The shapes that the server sends. Rows are the REST API's; times are RFC 3339 text.

/**
 * @template T
 * @typedef {{now: string, account: Account, nodeNames: Record<string, string>, incomplete?: string, content: T}} Screen
 */
/** @typedef {Screen<unknown>} Context What every screen is drawn with. */
/** @typedef {{user: string, host: string, seesAll: boolean, killsAll: boolean}} Account */
/**
 * @template T
 * @typedef {{rows: T[], matched: number, total: number}} Listing
 */
/** @typedef {Record<string, number | undefined>} Counts */

/**
 * @typedef {{id: string, node: string, sql: string, phase: string, startTime: string, schema: ?string, txId: ?string,
 *   connectionId: ?number, userName: ?string, rowsRead: number, memoryBytes: number}} Query
 * @typedef {{id: string, node: string, state: string, startTime: string, implicit: boolean, type: string,
 *   priority: string, connectionId: ?number, userName: ?string, rowsWritten: number}} Transaction
 * @typedef {{txId: string, depth: number, blocks: number, wants: ?{objectId: string, mode: string},
 *   transaction: ?Transaction, query: ?Query}} Link
 * @typedef {{id: string, coordinatorNodeId: string, status: string, createTime: string, startTime: ?string,
 *   finishTime: ?string, kind: string, subject: string, rangeStart: ?string, rangeEnd: ?string, rowsWritten: number,
 *   progress: number, error: ?string}} Job
 * @typedef {{schemaName: string, name: string, state: string, every: ?string, startOffset: ?string, endOffset: ?string,
 *   timeZone: ?string, timeoutPolicy: ?string, source: ?string, target: ?string, nextExecutionTime: ?string,
 *   lagMs: number, discarded: number, lastError: ?string, definer: ?string, definition?: ?string, subject: string}} CQ
 * @typedef {{occurrence: number, execution: string, start: string, end: string}} CQWindow
 * @typedef {{schemaName: ?string, tableName: ?string, activity: string, state: string, policy: ?string,
 *   lastRunTime: ?string, leaseNodeId: ?string, heldBackBy: ?string, lastError: ?string}} Duty
 * @typedef {{nodeId: string, name: ?string, role: string, state: string, sqlAddress: ?string, version: ?string,
 *   capabilities: ?string, lastSeen: ?string}} ClusterNode
 */

export {};
