# For `--sdm conda`: claimlock's libraries, at the versions in constraints.txt.
channels:
  - conda-forge
dependencies:
  - python=3.15
  - pip
  - pip:
      - accelerate==1.16.0
      - huggingface-hub==2.10.0
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - nltk==3.10.4
      - numpy==2.6.0
      - openai==3.80.0
      - openpyxl==3.1.5
      - pandas==3.1.2
      - platformdirs==4.16.0
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pydantic-monty==1.7.0
      - pyyaml==6.0.5
      - rich==15.0.0
      - safetensors==0.8.0
      - scipy==1.18.1
      - statsmodels==0.15.0
      - sympy==1.14.0
      - torch==2.16.0
      - transformers==5.27.1
      - typer==0.37.1
