entry: front
language: zh
