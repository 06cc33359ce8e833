/** Steps are numbered, since a loop gives many the same name. */
export function stepFolderName(number: number, name: string): string {
  return `${String(number).padStart(2, "0")}-${name.replace(/[^\w-]+/g, "-").slice(0, 60)}`;
}
