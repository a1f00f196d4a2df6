# The design, one diagnosis a report, follows Senders et al. 2020 (BMJ Innovations 6(4):192). The answers,
# guideline and lexicon are Goldnote's own, written by a language model and not validated on clinical
# notes: pilot them on yours.
questions:
  - name: Diagnosis
    prompt: What is the final diagnosis of this report?
    answers: [glioma, meningioma, metastasis, other]
guideline:
  body: |
    ## The task

    Give each report **one** diagnosis: the one that the pathologist signs out for this specimen.

    1. Read the final diagnosis first. An addendum that revises it takes its place.
    2. Pass over the clinical history, the surgeon's impression and the frozen section. They often
       name a tumour that the specimen turns out not to be.
    3. "Consistent with" and "favour" count as a diagnosis. "Cannot exclude" does not.
    4. With several specimens, answer for the one that holds tumour.
    5. If two different tumours are diagnosed, or none, answer **other**.

    | answer | includes |
    |---|---|
    | glioma | glioblastoma, astrocytoma, oligodendroglioma, ependymoma; any grade, new or recurrent |
    | meningioma | any grade or subtype |
    | metastasis | a tumour that has spread from outside the nervous system, known source or not |
    | other | any other tumour, treatment effect alone, or too little tissue |
  passages:
    Diagnosis: |
      Go by the **final diagnosis**, or an addendum that revises it; never by the clinical history or
      the frozen section.
  glossary:
    FS: frozen section, which is not the final diagnosis
    GBM: glioblastoma
    GFAP: glial fibrillary acidic protein, a stain for glial cells
    IDH: isocitrate dehydrogenase
lexicon:
  terms:
    - target: Diagnosis
      answer: glioma
      phrases: [glioma, glioblastoma, GBM, gliosarcoma, astrocytoma, oligodendroglioma, oligoastrocytoma,
        ependymoma, glial neoplasm]
    - target: Diagnosis
      answer: meningioma
      phrases: [meningioma, meningiomas, meningothelial neoplasm]
    - target: Diagnosis
      answer: metastasis
      phrases: [metastasis, metastases, metastatic]
      exclusions: [metastatic work-up, metastatic workup]
