title: "spacy-bsabcn"
description: >
  Train, score and install a Chinese named-entity pipeline. To set a variable, name the folder too:
  `spacy project run all . --vars.corpus diabetes`. docs/training.md explains them.

vars:
  corpus: "msra"
  config: "bsabcn"
  encoder: ""
  assets: ""
  teacher: ""
  unlabelled: ""
  gpu_id: -1
  split: "dev"
  minutes: 0
  characters: 0

workflows:
  all: [fetch, convert, train, evaluate, package, install]

commands:
  - name: fetch
    help: "Download or find the corpus, and verify it"
    script:
      - "python -m spacy_bsabcn project fetch ${vars.corpus} \"--assets=${vars.assets}\""

  - name: convert
    help: "Write the train, dev and test splits as DocBin files"
    script:
      - "python -m spacy_bsabcn project convert ${vars.corpus} corpus/${vars.corpus} \"--assets=${vars.assets}\""
    deps:
      - "assets/${vars.corpus}.json"
      - "assets/diabetes_split.json"
    outputs:
      - "corpus/${vars.corpus}/train.spacy"
      - "corpus/${vars.corpus}/dev.spacy"
      - "corpus/${vars.corpus}/test.spacy"

  - name: train
    help: "Train, or resume a run that was stopped"
    script:
      - "python -m spacy_bsabcn project train configs/${vars.config}.cfg corpus/${vars.corpus} training/${vars.corpus}/${vars.config} \"--encoder=${vars.encoder}\" \"--unlabelled=${vars.unlabelled}\" --minutes=${vars.minutes} --characters=${vars.characters} --gpu-id=${vars.gpu_id}"
    deps:
      - "configs/${vars.config}.cfg"
      - "corpus/${vars.corpus}/train.spacy"
      - "corpus/${vars.corpus}/dev.spacy"
    outputs:
      - "training/${vars.corpus}/${vars.config}/model-best"

  - name: evaluate
    help: "Score the trained pipeline on dev, or on test if `split` says so"
    script:
      - "python -m spacy_bsabcn project evaluate training/${vars.corpus}/${vars.config}/model-best corpus/${vars.corpus}/${vars.split}.spacy metrics/${vars.corpus}/${vars.config}.${vars.split}.json --gpu-id=${vars.gpu_id}"
    deps:
      - "training/${vars.corpus}/${vars.config}/model-best"
      - "corpus/${vars.corpus}/${vars.split}.spacy"
    outputs:
      - "metrics/${vars.corpus}/${vars.config}.${vars.split}.json"

  - name: package
    help: "Build a wheel of the trained pipeline, with its model card"
    script:
      - "python -m spacy_bsabcn project package training/${vars.corpus}/${vars.config}/model-best ${vars.corpus} ${vars.config} metrics/${vars.corpus}/${vars.config}.${vars.split}.json packages/${vars.corpus}/${vars.config}"
    deps:
      - "training/${vars.corpus}/${vars.config}/model-best"
      - "metrics/${vars.corpus}/${vars.config}.${vars.split}.json"
    outputs:
      - "packages/${vars.corpus}/${vars.config}"

  - name: install
    help: "Install that wheel, so that spacy.load finds it by name"
    script:
      - "python -m spacy_bsabcn project install packages/${vars.corpus}/${vars.config}"
    deps:
      - "packages/${vars.corpus}/${vars.config}"

  - name: distill
    help: "Train, score and package a compact student of the trained pipeline, or of `teacher`"
    script:
      - "python -m spacy_bsabcn project distill configs/compact.cfg corpus/${vars.corpus} training/${vars.corpus}/compact \"--teacher=${vars.teacher}\" --trained=training/${vars.corpus}/${vars.config}/model-best \"--unlabelled=${vars.unlabelled}\" --minutes=${vars.minutes} --characters=${vars.characters} --gpu-id=${vars.gpu_id}"
      - "python -m spacy_bsabcn project evaluate training/${vars.corpus}/compact/model-best corpus/${vars.corpus}/${vars.split}.spacy metrics/${vars.corpus}/compact.${vars.split}.json --gpu-id=${vars.gpu_id}"
      - "python -m spacy_bsabcn project package training/${vars.corpus}/compact/model-best ${vars.corpus} compact metrics/${vars.corpus}/compact.${vars.split}.json packages/${vars.corpus}/compact"
    deps:
      - "corpus/${vars.corpus}/train.spacy"
      - "corpus/${vars.corpus}/dev.spacy"

  - name: paper
    help: "Train and score every system in the paper, and write the tables in docs/results.md"
    script:
      - "python -m benchmarks.paper --characters=${vars.characters} \"--assets=${vars.assets}\" \"--encoder=${vars.encoder}\" --gpu-id=${vars.gpu_id}"

  - name: demo
    help: "Train on the bundled sample, package the result and tag with it. Installs nothing"
    script:
      - "python -m spacy_bsabcn project convert sample training/demo/corpus"
      - "python -m spacy_bsabcn project train configs/bsabcn.cfg training/demo/corpus training/demo \"--encoder=${vars.encoder}\" --characters=60000 --gpu-id=${vars.gpu_id}"
      - "python -m spacy_bsabcn project evaluate training/demo/model-best training/demo/corpus/dev.spacy training/demo/scores.json"
      - "python -m spacy_bsabcn project package training/demo/model-best sample bsabcn training/demo/scores.json training/demo/package"
      - "python -m spacy_bsabcn project show training/demo/package 李明远在北京大学读书。 許婉婷下週從臺北飛往新加坡。"
