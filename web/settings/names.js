import { get, Problem } from "../api/client.js";

/**
 * A `PUT` under a taken name would overwrite what has it.
 * @param {string} route Of the list. @param {string} field @param {string} name
 */
export async function refuseIfTaken(route, field, name) {
  /** @type {{name: string}[]} */
  const listed = (await get(route))[field];
  if (listed.some((other) => other.name.toLowerCase() === name.toLowerCase()))
    throw new Problem("name_taken");
}
