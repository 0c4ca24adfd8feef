// Keeps Faultbook's runs between builds, so that only what changed is executed.

export async function onPreBuild({ inputs, utils }) {
  const found = await utils.cache.restore(inputs.folder);
  console.log(found ? `Restored ${inputs.folder}` : "No earlier runs were kept");
}

// Also after a failure: one false record should not cost the runs of all the others.
export async function onEnd({ inputs, utils }) {
  await utils.cache.save(inputs.folder);
}
